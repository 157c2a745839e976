package mqheader

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// Value returns what an element without children holds, by its dt and xsi:nil
// attributes, as one of the types of mq.Property.
func (e *Element) Value() (any, error) {
	if isNil := e.Attribute("xsi:nil"); isNil == "true" || isNil == "1" {
		return nil, nil
	}
	return ParseValue(e.Attribute("dt"), e.Text)
}

// ParseValue reads text as the data type that a dt attribute names. No type means string.
func ParseValue(dataType, text string) (value any, err error) {
	var n int64
	var f float64
	switch trimmed := strings.Trim(text, folderSpace); strings.ToLower(dataType) {
	case "", "string":
		return text, nil
	case "boolean":
		value, err = strconv.ParseBool(trimmed)
	case "bin.hex":
		value, err = hex.DecodeString(trimmed)
	case "i1":
		n, err = strconv.ParseInt(trimmed, 10, 8)
		value = int8(n)
	case "i2":
		n, err = strconv.ParseInt(trimmed, 10, 16)
		value = int16(n)
	case "i4":
		n, err = strconv.ParseInt(trimmed, 10, 32)
		value = int32(n)
	case "i8", "int":
		value, err = strconv.ParseInt(trimmed, 10, 64)
	case "r4":
		f, err = strconv.ParseFloat(trimmed, 32)
		value = float32(f)
	case "r8":
		value, err = strconv.ParseFloat(trimmed, 64)
	default:
		return nil, mq.Errorf(mq.ErrPropertyTypeNotSupported, "%.40q is not one of string, boolean, bin.hex, i1, i2, i4, i8, int, r4 and r8", dataType)
	}
	if err != nil {
		return nil, mq.Errorf(mq.ErrPropertyNumberFormat, "%.40q is no value of the type %s", text, dataType)
	}
	return value, nil
}

var infinities = strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity")

// FormatValue is the inverse of ParseValue. It fails for nil, which has no type.
func FormatValue(value any) (dataType, text string, err error) {
	float := func(f float64, bits int) string { // as Java reads it
		return infinities.Replace(strconv.FormatFloat(f, 'G', -1, bits))
	}
	switch v := value.(type) {
	case string:
		return "string", v, nil
	case bool:
		if v {
			return "boolean", "1", nil
		}
		return "boolean", "0", nil
	case []byte:
		return "bin.hex", fmt.Sprintf("%X", v), nil
	case int8:
		return "i1", fmt.Sprint(v), nil
	case int16:
		return "i2", fmt.Sprint(v), nil
	case int32:
		return "i4", fmt.Sprint(v), nil
	case int64, int:
		return "i8", fmt.Sprint(v), nil
	case float32:
		return "r4", float(float64(v), 32), nil
	case float64:
		return "r8", float(v, 64), nil
	}
	return "", "", mq.Errorf(mq.ErrPropertyType, "a property cannot be of the type %T", value)
}
