package bip

import (
	"fmt"
	"strconv"

	"github.com/sluicemq/sluice/internal/codepage"
)

// FromCodePage gives an error of package codepage its BIP number. Any other, and
// nil, is returned as it is.
func FromCodePage(err error) error {
	var e *Exception
	switch cause := err.(type) { //nolint:errorlint // a wrapped one has its number already
	case *codepage.UnsupportedError:
		e = New(UnsupportedCodePage, "%v", err)
		e.Inserts = []string{strconv.Itoa(int(cause.CCSID))}
	case *codepage.DecodeError:
		e = New(Unconvertible, "%v", err)
		e.Inserts = []string{fmt.Sprintf("%02x", cause.Byte), strconv.Itoa(cause.Offset), strconv.Itoa(int(cause.CCSID))}
	case *codepage.EncodeError:
		e = New(Unconvertible, "%v", err)
		e.Inserts = []string{string(cause.Rune), strconv.Itoa(int(cause.CCSID))}
	default:
		return err
	}
	return e
}
