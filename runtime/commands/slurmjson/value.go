package slurmjson

import (
	"strconv"

	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
)

// number is an integer that may be unset or infinite. The zero value is unset.
type number struct {
	Set      bool  `json:"set"`
	Infinite bool  `json:"infinite"`
	Number   int64 `json:"number"`
}

func set[N describe.Integer](n N) number { return number{Set: true, Number: int64(n)} }

func unsetIfZero[N describe.Integer](n N) number { return number{Set: n != 0, Number: int64(n)} }

func infiniteIfZero[N describe.Integer](n N) number {
	return number{Set: n != 0, Infinite: n == 0, Number: int64(n)}
}

// minutes gives a time limit, which is unset if it is zero.
func minutes(limit model.Duration) number {
	if limit >= model.Unlimited {
		return number{Infinite: true}
	}
	return unsetIfZero(limit / model.Minute)
}

// zero is a number that is always set to 0.
type zero struct{}

func (zero) MarshalJSON() ([]byte, error) {
	return []byte(`{"set":true,"infinite":false,"number":0}`), nil
}

// whole is an integer in a member whose type is floating point.
type whole int

func (w whole) MarshalJSON() ([]byte, error) { return []byte(strconv.Itoa(int(w)) + ".0"), nil }

// none is a list that is always empty.
type none [0]string

// list never returns nil, which would be printed as null.
func list[T any](items ...T) []T { return append([]T{}, items...) }

// flag is a word of a list of flags.
type flag struct {
	word string
	set  bool
}

func flags(all ...flag) []string {
	words := []string{}
	for _, f := range all {
		if f.set {
			words = append(words, f.word)
		}
	}
	return words
}

func tresText(tracked []string, billing bool, tres model.TRES) string {
	return string(describe.TRESStyle{Tracked: tracked, Billing: billing}.Append(nil, &tres))
}

// memoryPer gives an amount of memory if it is counted by one of the bases.
func memoryPer(memory model.Memory, perCPU bool) number {
	if (memory.Per == model.PerCPU) != perCPU {
		return number{}
	}
	return set(memory.Size)
}
