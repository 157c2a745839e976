package object_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

func TestTablesAreConsistent(t *testing.T) {
	for _, family := range object.Types {
		for _, table := range family.Members() {
			for _, a := range table.Attributes {
				checkRow(t, table, a)
			}
		}
	}
}

func checkRow(t *testing.T, table *object.Type, a *object.Attribute) {
	if table.Selected(a.Selector) != a || table.Named(a.Keywords()[0]) != a {
		t.Errorf("%s: %s shares its name or its PCF id with another attribute", table, a.Name)
	}
	if shared := table.Family().Selected(a.Selector); shared.Name != a.Name {
		t.Errorf("%s: %s has the PCF id of its family's %s", table, a.Name, shared.Name)
	}
	isText := a.Kind == object.Text || a.Kind == object.Name || a.Kind == object.Profile
	if isText != a.Selector.IsText() || (a.Kind == object.Bytes) != a.Selector.IsBytes() {
		t.Errorf("%s: the PCF id of %s, %d, is of another type", table, a.Name, a.Selector)
	}
	if err := a.Check(a.Default); (err != nil) != (a.Support == object.ReadOnly) {
		t.Errorf("%s: setting the default of %s gives %v", table, a.Name, err)
	}
	for _, choice := range a.Choices {
		if value, err := a.Parse(choice.Word); err != nil || a.Format(value) != choice.Word && choice.Word != "DEF" {
			t.Errorf("%s: %s(%s) comes back as %s, %v", table, a.Name, choice.Word, a.Format(value), err)
		}
	}
}

func TestSystemObjectsCouldBeDefinedByHand(t *testing.T) {
	for _, d := range append(object.SystemObjects(), object.FirstRules()...) {
		for _, a := range d.Type.Attributes {
			if err := a.Check(d.Attributes[a.Selector]); err != nil && a.Support != object.ReadOnly {
				t.Errorf("%s: %v", d.Name(), err)
			}
		}
	}
}

func TestDefaultsAreFreshAndPersistent(t *testing.T) {
	clear(object.LocalQueue.Defaults())
	defaults := object.LocalQueue.Defaults()
	if got := defaults[mq.AttrDefaultPersistence].Int; got != int32(mq.Persistent) {
		t.Errorf("DEFPSIST is %d", got)
	}
	if _, found := defaults[mq.AttrCurrentDepth]; found {
		t.Error("CURDEPTH is among the settable attributes")
	}
}

func TestValuesOutOfRangeAreRefused(t *testing.T) {
	for _, clause := range []string{
		"MAXDEPTH -1", "MAXDEPTH 1000000000", "MAXDEPTH 4294967297", "MAXDEPTH ", "MAXFSIZE -1", "DEFPRTY 10",
		"DEFPSIST 1", "BOQNAME A B", "BOQNAME " + strings.Repeat("Q", 49), "DESCR " + strings.Repeat("é", 33), "DESCR \x1b[2J",
	} {
		name, text, _ := strings.Cut(clause, " ")
		if value, err := object.LocalQueue.Named(name).Parse(text); err == nil {
			t.Errorf("%s(%s) was read as %v", name, text, value)
		}
	}
}

func TestUnimplementedDeliveryIsRefused(t *testing.T) {
	for name, value := range map[string]mq.Value{"CUSTOM": {Text: "X(1)"}, "SCOPE": {Int: 2}} {
		if err := object.LocalQueue.Named(name).Check(value); !errors.Is(err, object.ErrNotSupported) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
