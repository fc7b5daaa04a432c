package hostlist

// Compress writes names as a host list that Expand turns back into the same
// names in the same order. As in Slurm, only a name's last number goes into a
// bracket. Call Sort first for the shortest form.
func Compress(names []string) string {
	var out []byte
	for len(names) > 0 {
		if len(out) > 0 {
			out = append(out, ',')
		}
		prefix, spans, count := leadingRun(names)
		if count <= 1 {
			out = append(out, names[0]...)
			names = names[1:]
			continue
		}
		out = appendBracket(append(out, prefix...), spans)
		names = names[count:]
	}
	return string(out)
}

// leadingRun gathers the first count names, which differ only in their last number.
func leadingRun(names []string) (prefix string, spans []span, count int) {
	prefix, _ = splitNumber(names[0])
	for _, name := range names {
		own, digits := splitNumber(name)
		n, ok := parseNumber(digits)
		if !ok || own != prefix {
			break
		}
		count++
		if last := len(spans) - 1; last >= 0 && spans[last].continuesWith(n, len(digits)) {
			spans[last].high = n
		} else {
			spans = append(spans, span{n, n, len(digits)})
		}
	}
	return prefix, spans, count
}

// continuesWith reports whether s would spell its next number as n with that many digits.
func (s span) continuesWith(n uint64, digits int) bool {
	return n == s.high+1 && digits == max(s.width, countDigits(n))
}

func appendBracket(out []byte, spans []span) []byte {
	separator := byte('[')
	for _, s := range spans {
		out = appendPadded(append(out, separator), s.low, s.width)
		if s.high > s.low {
			out = appendPadded(append(out, '-'), s.high, s.width)
		}
		separator = ','
	}
	return append(out, ']')
}

// splitNumber cuts the digits off the end of name.
func splitNumber(name string) (prefix, digits string) {
	i := len(name)
	for i > 0 && isDigit(name[i-1]) {
		i--
	}
	return name[:i], name[i:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
