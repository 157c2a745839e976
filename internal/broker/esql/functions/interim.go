package functions

import (
	"regexp"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var missingConstant = regexp.MustCompile(`^(` +
	`MQ[A-Z0-9]+_\w+|(XML|XMLNS|XMLNSC|JSON|MRM|DFDL|SOAP|MIME|MQRFH2|MQRFH2C|DataObject)\.\w+|` +
	`(Folder|Root|Embedded)BitStream|Validate(None|Content|Value|ContentAndValue|Exception|ExceptionList|` +
	`LocalError|UserTrace|Complete|Immediate|Deferred|FullConstraints|BasicConstraints|FixUpNone|FixUpFull)|` +
	`Parse(Complete|Immediate|OnDemand)|` +
	`(MessageFlow|Application|Library|Node|ExecutionGroup|IntegrationServer)(Label|Name)|` +
	`Broker(Name|Version|UserId|DataSourceUserId)|IntegrationNodeName|QueueManagerName|NodeType|Family|ProcessId|` +
	`WorkPath|AdditionalInstances|CommitCount|CommitInterval|CoordinatedTransaction|DataSource|Transaction` +
	`)$`)

// IsMissingConstant reports whether the name is that of a constant or a
// broker property that IBM has, or is of a family of them.
func IsMissingConstant(name string) bool { return missingConstant.MatchString(name) }

// TypeMask is format.TypeMask.
func TypeMask(t tree.Type) tree.Type { return format.TypeMask(t) }

// CastDecimal is CAST(v AS DECIMAL(precision, scale)).
func CastDecimal(v tree.Value, precision, scale int) tree.Value {
	return CastTo(nil, []tree.Value{v}, Target{Kind: tree.KindDecimal, Precision: precision, Scale: scale}, Clauses{})
}

// CastEncoded is CAST(v AS kind CCSID ccsid ENCODING encoding).
func CastEncoded(v tree.Value, kind tree.Kind, ccsid, encoding tree.Value) tree.Value {
	if ccsid.IsNull() && encoding.IsNull() && !v.IsNull() {
		fail(bip.CastFailed, "the CCSID is NULL or missing")
	}
	return CastTo(nil, []tree.Value{v}, Target{Kind: kind}, Clauses{CCSID: ccsid, Encoding: encoding})
}
