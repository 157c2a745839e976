package codepage

import "fmt"

// An UnsupportedError names a CCSID that there is no table for.
type UnsupportedError struct {
	CCSID int32
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("CCSID %d is not supported; convert the data to 1208 (UTF-8)", e.CCSID)
}

// A DecodeError is about bytes that stand for no character in a code page.
type DecodeError struct {
	CCSID  int32
	Offset int
	Byte   byte // the first of them
}

func (e *DecodeError) Error() string {
	return fmt.Sprintf("byte 0x%02x at offset %d is not valid in CCSID %d; check the message's CodedCharSetId", e.Byte, e.Offset, e.CCSID)
}

// An EncodeError is about a character that a code page lacks.
type EncodeError struct {
	CCSID int32
	Rune  rune
}

func (e *EncodeError) Error() string {
	return fmt.Sprintf("the character %q is not in CCSID %d; write it in 1208 (UTF-8)", e.Rune, e.CCSID)
}
