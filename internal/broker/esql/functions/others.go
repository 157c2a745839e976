package functions

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var otherFunctions = []*Function{
	Coalesce,
	{Name: "NULLIF", Min: 2, Max: 2, TakesNull: true, Examples: []Example{{"NULLIF('', '')", "NULL"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			if Equal(a[0], a[1]).Bool() {
				return null
			}
			return a[0]
		}},
	{Name: "BASE64ENCODE", Min: 1, Max: 1, Examples: []Example{{"BASE64ENCODE(X'4142')", "'QUI='"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			checkLength(int64(base64.StdEncoding.EncodedLen(len(sameString(tree.Blob(nil), a[0])))))
			return tree.Character(base64.StdEncoding.EncodeToString(a[0].Bytes()))
		}},
	{Name: "BASE64DECODE", Min: 1, Max: 1, Examples: []Example{{"BASE64DECODE('QUI=')", "X'4142'"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			data, err := base64.StdEncoding.DecodeString(text(a[0]))
			if err != nil {
				fail(bip.BadArgument, "BASE64DECODE met %v", err)
			}
			return tree.Blob(data)
		}},
	{Name: "UUIDASBLOB", Bare: true, Examples: []Example{{"LENGTH(UUIDASBLOB)", "16"}},
		Scalar: func(*Context, []tree.Value) tree.Value { return tree.Blob(newUUID()) }},
	{Name: "UUIDASCHAR", Bare: true, Examples: []Example{{"LENGTH(UUIDASCHAR)", "36"}},
		Scalar: func(*Context, []tree.Value) tree.Value {
			u := newUUID()
			return tree.Character(fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:]))
		}},
	clock("CURRENT_DATE", tree.KindDate, "CURRENT_DATE = CAST(CURRENT_TIMESTAMP AS DATE)"),
	clock("CURRENT_TIME", tree.KindTime, "CURRENT_TIME = CAST(CURRENT_TIMESTAMP AS TIME)"),
	clock("CURRENT_TIMESTAMP", tree.KindTimestamp, "CURRENT_TIMESTAMP > DATE '1999-12-31'"),
	clock("CURRENT_GMTTIME", tree.KindGMTTime, "CURRENT_GMTTIME = CAST(CURRENT_GMTTIMESTAMP AS GMTTIME)"),
	clock("CURRENT_GMTTIMESTAMP", tree.KindGMTTimestamp, "CURRENT_GMTTIMESTAMP > DATE '1999-12-31'"),
	{Name: "CURRENT_GMTDATE", Bare: true, Examples: []Example{{"CURRENT_GMTDATE > DATE '1999-12-31'", "TRUE"}},
		Scalar: func(c *Context, _ []tree.Value) tree.Value { return tree.Datetime(tree.KindDate, c.now().UTC()) }},
}

func clock(name string, kind tree.Kind, truth string) *Function {
	return &Function{Name: name, Bare: true, Examples: []Example{{truth, "TRUE"}},
		Scalar: func(c *Context, _ []tree.Value) tree.Value { return tree.Datetime(kind, c.now()) }}
}

func (c *Context) now() time.Time {
	if c.Started.IsZero() {
		c.Started = time.Now()
	}
	return c.Started
}

// newUUID returns a random UUID, of version 4.
func newUUID() []byte {
	u := make([]byte, 16)
	rand.Read(u)
	u[6], u[8] = u[6]&0x0f|0x40, u[8]&0x3f|0x80
	return u
}

// scalarFunctions lists the functions that need nothing but their arguments.
func scalarFunctions() []*Function {
	return slices.Concat(stringFunctions, numericFunctions, otherFunctions)
}
