package mqsc

import "strings"

// Text returns the statement with its continuations joined, which is empty for a
// comment, and whether its last line was there. Dead-letter rules are written in
// the same way as commands, and read through this.
func (s *Statement) Text() (text string, whole bool) {
	return strings.Trim(string(s.text), blanks), !s.cut
}

// LineAt returns the line of an offset in Text.
func (s *Statement) LineAt(offset int) int {
	line, _ := s.position(offset + len(s.text) - len(strings.TrimLeft(string(s.text), blanks)))
	return line
}

// Code returns the MQCMD_ number of the statement's command, or 0 if it has none.
func (s *Statement) Code() int32 {
	var r request
	if r.parse(s) != nil {
		return 0
	}
	return r.form.Code
}
