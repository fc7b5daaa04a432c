package getopt

import "strings"

// Description is an option as its readers see it.
type Description struct {
	Spelling string // -t, --time=TIME
	Env      []string
	Help     string
	Refused  string
}

// Describe lists the options in the order of the table.
func (t *Table[T]) Describe() []Description {
	list := make([]Description, len(t.Options))
	for i := range t.Options {
		option := &t.Options[i]
		list[i] = Description{option.spelling(), strings.Fields(option.Env), option.help(), option.Refused}
	}
	return list
}

func (o *Option[T]) help() string {
	if o.Help != "" {
		return o.Help
	}
	return [...]string{"", "show this help", "show a short list of the options", "show the version"}[o.Show]
}

func (o *Option[T]) spelling() string {
	var names []string
	if o.Short != 0 {
		names = append(names, "-"+string(o.Short))
	}
	for long := range strings.FieldsSeq(o.Long) {
		names = append(names, "--"+long)
	}
	return strings.Join(names, ", ") + o.value()
}

// value is what follows the option's last name.
func (o *Option[T]) value() string {
	switch {
	case o.Arg == "":
		return ""
	case o.Long == "" && o.Optional:
		return "[" + o.Arg + "]"
	case o.Long == "":
		return " " + o.Arg
	case o.Optional:
		return "[=" + o.Arg + "]"
	}
	return "=" + o.Arg
}

// Help returns the text of --help.
func (t *Table[T]) Help(command string) string {
	const column = 32
	var text strings.Builder
	var refused []string
	text.WriteString(strings.TrimSpace("Usage: "+command+" [OPTIONS] "+t.Operands) + "\n")
	for i := range t.Options {
		option := &t.Options[i]
		if option.Refused != "" {
			refused = append(refused, option.Name())
			continue
		}
		head := "  " + option.spelling()
		if option.Short == 0 {
			head = "    " + head
		}
		if len(head) >= column-1 {
			text.WriteString(head + "\n")
			head = ""
		}
		text.WriteString(fill(head+strings.Repeat(" ", column-1-len(head)), strings.Fields(option.help())))
	}
	if len(refused) > 0 {
		text.WriteString("\n" + fill("Not supported:", refused))
	}
	return text.String()
}

// Usage returns the text of --usage.
func (t *Table[T]) Usage(command string) string {
	var words []string
	for i := range t.Options {
		if option := &t.Options[i]; option.Refused == "" {
			words = append(words, "["+option.Name()+option.value()+"]")
		}
	}
	return fill("Usage: "+command, append(words, strings.Fields(t.Operands)...))
}

// fill sets words after head in lines of 80 columns, and indents the later lines as far as head.
func fill(head string, words []string) string {
	const width = 80
	var text strings.Builder
	line := head
	for _, word := range words {
		if len(line) > len(head) && len(line)+1+len(word) > width {
			text.WriteString(line + "\n")
			line = strings.Repeat(" ", len(head))
		}
		line += " " + word
	}
	return text.String() + line + "\n"
}
