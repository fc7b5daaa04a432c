package format

import "strings"

// Order is a list of sort keys, the most significant first.
type Order[R any] []Key[R]

// Key is a field to sort by.
type Key[R any] struct {
	Field      *Field[R] // its Compare is not nil
	Descending bool
}

// ParseOrder reads sort keys. Each is a field's letter, after a - to reverse it or an optional +, and
// commas between them are optional. A sortable field that has no letter goes by its name, between commas.
// The letters of no sortable field are left out, and returned as invalid.
func (t Table[R]) ParseOrder(text string) (order Order[R], invalid []string) {
	for item := range strings.SplitSeq(text, ",") {
		if field := t.ByName(strings.TrimLeft(item, "+-")); field != nil && field.Letter == 0 && field.Compare != nil {
			order = append(order, Key[R]{Field: field, Descending: item[0] == '-'})
			continue
		}
		for i := range len(item) {
			if field := t.ByLetter(item[i]); field != nil && field.Compare != nil {
				order = append(order, Key[R]{Field: field, Descending: i > 0 && item[i-1] == '-'})
			} else if item[i] != '+' && item[i] != '-' {
				invalid = append(invalid, item[i:i+1])
			}
		}
	}
	return order, invalid
}

// Compare orders two rows by the first key on which they differ.
func (o Order[R]) Compare(a, b R) int {
	for _, key := range o {
		if c := key.Field.Compare(a, b); c != 0 && key.Descending {
			return -c
		} else if c != 0 {
			return c
		}
	}
	return 0
}
