package cell

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"
)

func TestWhole(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "007": 7, "+5": 5, "123.0": 123, "123,00": 123, "123.": 123, "0.000": 0, "6251812952.000": 6251812952,
		"6.251812952E+09": 6251812952, "6.251812952000000000e+09": 6251812952, "4.000000000000000000e+00": 4,
		"1.0E9": 1e9, "6.25181E9": 6251810000, "1e9": 1e9, "1.001e+9": 1001e6, "1e+09": 1e9, "1e+05": 1e5, "1.942e+10": 1942e7,
		"9223372036854775807": math.MaxInt64, "9007199254740993.0": 1<<53 + 1,
	} {
		if got, err := Whole(text); err != nil || got != want {
			t.Errorf("Whole(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]error{
		"": ErrNotWhole, "x": ErrNotWhole, "1.5": ErrNotWhole, "1e-3": ErrNotWhole, "1 2": ErrNotWhole, "0x10": ErrNotWhole,
		"6,251,812,952": ErrGrouped, "6 251": ErrGrouped, "1.000": ErrAmbiguous, "12,345": ErrAmbiguous, "-1": ErrNegative,
		"6.25181E+09": ErrRounded, "6,25E+09": ErrRounded, "1E+09": ErrRounded, "1.00e+09": ErrRounded, "6.25181e+09": ErrRounded, "6.2518e+09": ErrRounded,
		"6.25181e+11": ErrRounded, "6.251813e+09": ErrRounded, "1.2345678901234567e+16": ErrRounded,
		"9223372036854775808": ErrTooLarge, "18446744073709551616": ErrTooLarge,
	} {
		if got, err := Whole([]byte(text)); !errors.Is(err, want) {
			t.Errorf("Whole(%q) = %d, %v; want %v", text, got, err, want)
		}
	}
}

func TestTimeKnowsTheEndOfTheTrace(t *testing.T) {
	for _, text := range []string{"9223372036854775807", "18446744073709551615", "9.223372036854776e+18", "9223372036854775808.0", "1.8446744073709552e+19"} {
		if got, err := Time(text); err != nil || got != math.MaxInt64 {
			t.Errorf("Time(%q) = %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"9223372036854775808", "9.22337E+18", "18446744073709551614", "0x1.0p63"} {
		if got, err := Time(text); err == nil {
			t.Errorf("Time(%q) = %d, want an error", text, got)
		}
	}
}

// FuzzWhole checks that what is taken has exactly the value written, and that plain digits are taken.
func FuzzWhole(f *testing.F) {
	for _, seed := range []string{"0", "123.0", "6,251812952E+09", "1.000", "9223372036854775807", "9.223372036854776e+18"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Whole(text)
		if plain, plainErr := strconv.ParseUint(text, 10, 63); plainErr == nil && (err != nil || got != int64(plain)) {
			t.Fatalf("Whole(%q) = %d, %v", text, got, err)
		}
		time, timeErr := Time(text)
		if err != nil {
			if timeErr == nil && time != math.MaxInt64 {
				t.Fatalf("Time(%q) = %d, but Whole says %v", text, time, err)
			}
			return
		}
		want, ok := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
		if !ok || want.Cmp(new(big.Rat).SetInt64(got)) != 0 || time != got {
			t.Fatalf("%q: Whole gives %d and Time %d, want %v", text, got, time, want)
		}
	})
}

func TestScaled(t *testing.T) {
	for _, tc := range []struct {
		text  string
		power int
		want  int64
		err   error
	}{
		{"600.000001", 6, 600000001, nil}, {"1.500", 6, 1500000, nil}, {"1,5", 3, 1500, nil}, {"1.0000019", 6, 1000001, nil},
		{"6.000000009999999975e+02", 6, 600000001, nil}, {"1e-06", 6, 1, nil}, {"1.5", 0, 1, nil}, {"1999", -3, 1, nil},
		{"1709542800123456789", -3, 1709542800123456, nil}, {"1.7095428001234568e+18", -3, 1709542800123456, nil},
		{"9223372036854.775807", 6, math.MaxInt64, nil}, {"9223372036854.775", 6, math.MaxInt64, nil}, {"9223372036854775807", 6, math.MaxInt64, nil},
		{"1709542800123456", 6, 0, ErrTooLarge}, {"1.70954E+09", 6, 0, ErrRounded}, {"1,500", 6, 0, ErrAmbiguous}, {"-1.5", 6, 0, ErrNegative},
	} {
		if got, err := Scaled(tc.text, tc.power); got != tc.want || !errors.Is(err, tc.err) {
			t.Errorf("Scaled(%q, %d) = %d, %v; want %d, %v", tc.text, tc.power, got, err, tc.want, tc.err)
		}
	}
}

// FuzzScaled checks that what is taken lies within a microsecond of the value written.
func FuzzScaled(f *testing.F) {
	for _, seed := range []string{"600.000001", "1e-06", "1,5E3", "9223372036854.775806"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		power := 3*int(choice%4) - 3
		got, err := Scaled(text, power)
		if err != nil || got == math.MaxInt64 {
			return
		}
		want, ok := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
		if !ok {
			t.Fatalf("%q gives %d", text, got)
		}
		unit, _ := new(big.Rat).SetString("1e" + strconv.Itoa(power))
		if off := want.Sub(want.Mul(want, unit), big.NewRat(got, 1)); off.Cmp(big.NewRat(1, 1)) >= 0 || off.Cmp(big.NewRat(-1, 2)) < 0 {
			t.Fatalf("Scaled(%q, %d) = %d, which is off by %v", text, power, got, off)
		}
	})
}

func TestDecimals(t *testing.T) {
	rising := [][]string{
		{"-100000000000000000000", "-1e20"}, {"-1.5", "-1,50", "-15e-1"}, {"0", "-0.0", "0e9"}, {"0.0000391", "3.91e-05"}, {"0.5", ".5", "+0,5"},
		{"1", "1.000"}, {"1.234567890123456789", "1.2345678901234567891"}, {"1200", "1.2e3", "1200.0"}, {"9223372036854775807"},
	}
	var previous Decimal
	for i, spellings := range rising {
		want, _ := ParseDecimal(spellings[0])
		for _, text := range spellings {
			if got, err := ParseDecimal(text); err != nil || got != want || got.String() != spellings[0] {
				t.Errorf("%s: got %#v, %v; want %s", text, got, err, spellings[0])
			}
		}
		if f, _ := Float(spellings[0]); want.Float64() != f || want.Cmp(want) != 0 || (i > 0 && (want.Cmp(previous) != 1 || previous.Cmp(want) != -1)) {
			t.Errorf("%v is the float %v, or is not above %v", want, want.Float64(), previous)
		}
		previous = want
	}
	for _, text := range []string{"", "-", "--1", "x", "1,000", "1 000", "NaN", "1e999"} {
		if got, err := ParseDecimal(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
