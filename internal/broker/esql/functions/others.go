package functions

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// scalarFunctions lists the functions that need nothing but their arguments.
func scalarFunctions() []*Function {
	return slices.Concat(stringFunctions, numericFunctions, datetimeFunctions, otherFunctions)
}

func inGroup(group Group, list []*Function) []*Function {
	for _, f := range list {
		f.Group = group
	}
	return list
}

const exampleUUID = "00112233-4455-6677-8899-aabbccddeeff"

var otherFunctions = inGroup(GroupOther, []*Function{
	Coalesce,
	{Name: "NULLIF", Min: 2, Max: 2, TakesNull: true, Signature: "NULLIF(value, other)",
		Doc:      "Gives NULL if the two are equal, and otherwise the first.",
		Examples: []Example{{"NULLIF('', '')", "NULL"}, {"NULLIF(1, NULL)", "1"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			if Equal(a[0], a[1]).Bool() {
				return null
			}
			return a[0]
		}},
	{Name: "BASE64ENCODE", Min: 1, Max: 1, Signature: "BASE64ENCODE(source)",
		Doc:      "Writes a BLOB, a BIT of whole bytes or the UTF-8 of a CHARACTER in base 64 on one line.",
		Examples: []Example{{"BASE64ENCODE(X'4142')", "'QUI='"}, {"BASE64ENCODE('é')", "'w6k='"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			data := tree.BlobOf(sameString(a[0], a[0])).Bytes()
			if a[0].Kind() == tree.KindBit {
				data = Cast(a[0], tree.KindBlob).Bytes()
			}
			checkLength(int64(base64.StdEncoding.EncodedLen(len(data))))
			return tree.Character(base64.StdEncoding.EncodeToString(data))
		}},
	{Name: "BASE64DECODE", Min: 1, Max: 1, Signature: "BASE64DECODE(source)",
		Doc:      "Reads base 64 as a BLOB, passing over white space.",
		Examples: []Example{{"BASE64DECODE('QU I=')", "X'4142'"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			data, err := base64.StdEncoding.DecodeString(blanks.Replace(text(a[0])))
			if err != nil {
				fail(bip.BadArgument, "BASE64DECODE met %v", err)
			}
			return tree.Blob(data)
		}},
	{Name: "UUIDASBLOB", Bare: true, Max: 1, Scalar: uuidAsBlob, Signature: "UUIDASBLOB[(uuid)]",
		Doc:      "Gives a new random UUID, or the one in a CHARACTER, as 16 bytes.",
		Examples: []Example{{"LENGTH(UUIDASBLOB)", "16"}, {"UUIDASBLOB('" + exampleUUID + "')", "X'00112233445566778899aabbccddeeff'"}}},
	{Name: "UUIDASCHAR", Bare: true, Max: 1, Scalar: uuidAsChar, Signature: "UUIDASCHAR[(uuid)]",
		Doc:      "Gives a new random UUID, or the one in a BLOB, as 36 characters.",
		Examples: []Example{{"LENGTH(UUIDASCHAR)", "36"}, {"UUIDASCHAR(X'00112233445566778899aabbccddeeff')", "'" + exampleUUID + "'"}}},
})

// blanks removes the white space that the decoder does not pass over by itself.
var blanks = strings.NewReplacer(" ", "", "\t", "")

const uuidBytes = 16

func uuidAsBlob(_ *Context, a []tree.Value) tree.Value {
	if len(a) == 0 {
		u := make([]byte, uuidBytes)
		rand.Read(u)
		u[6], u[8] = u[6]&0x0f|0x40, u[8]&0x3f|0x80 // version 4
		return tree.Blob(u)
	}
	u, err := hex.DecodeString(strings.ReplaceAll(text(a[0]), "-", ""))
	if err != nil || len(u) != uuidBytes {
		fail(bip.BadArgument, "%s is not a UUID, such as %s", shown(a[0]), exampleUUID)
	}
	return tree.Blob(u)
}

func uuidAsChar(c *Context, a []tree.Value) tree.Value {
	if len(a) == 0 {
		a = []tree.Value{uuidAsBlob(c, nil)}
	}
	u := sameString(tree.Blob(nil), a[0])
	if len(u) != uuidBytes {
		fail(bip.BadArgument, "a UUID has %d bytes, not %d", uuidBytes, len(u))
	}
	return tree.Character(fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:]))
}
