package submit

import (
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
)

// armSeries are the series of Compute Engine's machine types that have Arm processors.
var armSeries = []string{"t2a", "c4a", "n4a", "a4x"}

// architectures gives Go's names for the processors that workers have.
var architectures = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

// DataflowProgram returns the program at path, or without a path this one, if it can run on
// Dataflow's workers of a machine type. The service's default type, "", is x86.
func DataflowProgram(path, machineType string) (string, error) {
	arch, where := "amd64", "Dataflow's default machine type"
	if machineType != "" {
		where = "the machine type " + machineType
	}
	if series, _, _ := strings.Cut(strings.ToLower(machineType), "-"); slices.Contains(armSeries, series) {
		arch = "arm64"
	}
	return linuxProgram(path, arch, where)
}

// linuxProgram returns the program at path, or without a path this one, if it was built for Linux
// on arch, which is what the place called where needs. An empty arch admits any.
func linuxProgram(path, arch, where string) (string, error) {
	how := fmt.Sprintf("take the linux-%s archive of this release, or build one with CGO_ENABLED=0 GOOS=linux GOARCH=%[1]s go build ./cmd/jobstages", cmp.Or(arch, "amd64"))
	if path == "" && (runtime.GOOS != "linux" || runtime.GOARCH != arch) {
		return "", fault.Errorf("this %s-%s binary cannot be the worker on %s, so give one in {worker_binary}: %s", runtime.GOOS, runtime.GOARCH, where, how)
	}
	program, err := absoluteOrSelf(path)
	if err != nil {
		return "", err
	}
	file, err := elf.Open(program)
	if err == nil {
		defer file.Close()
	}
	// The BSDs use ELF too.
	if err != nil || file.OSABI != elf.ELFOSABI_NONE && file.OSABI != elf.ELFOSABI_LINUX {
		return "", fault.Errorf("{worker_binary} %s is not a Linux program: %s", path, how)
	}
	if built := cmp.Or(architectures[file.Machine], file.Machine.String()); arch != "" && built != arch {
		return "", fault.Errorf("{worker_binary} %s is built for %s, and %s needs %s: %s", path, built, where, arch, how)
	}
	return program, nil
}

func absoluteOrSelf(path string) (string, error) {
	if path == "" {
		return os.Executable()
	}
	if _, err := os.Stat(path); err != nil {
		return "", fault.Errorf("{worker_binary}: %w", err)
	}
	return filepath.Abs(path)
}
