package submit

import (
	"debug/elf"
	"encoding/binary"
	"runtime"
	"strings"
	"testing"

	"example.com/jobstages/internal/testenv"
)

// elfHeader writes a program that is a header alone.
func elfHeader(t *testing.T, machine elf.Machine, system elf.OSABI) string {
	t.Helper()
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), 1, byte(system)))
	data, err := binary.Append(nil, binary.LittleEndian, header)
	testenv.Must(t, err)
	return testenv.WriteFile(t, t.TempDir(), "worker", string(data))
}

func TestTheWorkerMustFitTheMachineType(t *testing.T) {
	amd, arm := elfHeader(t, elf.EM_X86_64, elf.ELFOSABI_NONE), elfHeader(t, elf.EM_AARCH64, elf.ELFOSABI_NONE)
	foreign := map[string]string{"amd64": "t2a-standard-1"}[runtime.GOARCH]
	for _, c := range []struct{ program, machineType, want string }{
		{amd, "", ""},
		{amd, "t2d-standard-4", ""},
		{amd, "c4-standard-4", ""},
		{arm, "t2a-standard-4", ""},
		{arm, "c4a-highmem-8", ""},
		{arm, "", "is built for arm64, and Dataflow's default machine type needs amd64"},
		{arm, "n2-standard-4", "GOARCH=amd64"},
		{amd, "t2a-standard-4", "is built for amd64, and the machine type t2a-standard-4 needs arm64"},
		{amd, "n4a-standard-4", "GOARCH=arm64"},
		{"", foreign, "cannot be the worker on"},
		{elfHeader(t, elf.EM_RISCV, elf.ELFOSABI_NONE), "", "is built for EM_RISCV"},
		{elfHeader(t, elf.EM_X86_64, elf.ELFOSABI_FREEBSD), "", "is not a Linux program"},
		{"program.go", "", "is not a Linux program"},
	} {
		_, err := DataflowProgram(c.program, c.machineType)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q on %q: got %v, want %q", c.program, c.machineType, err, c.want)
		}
	}
}
