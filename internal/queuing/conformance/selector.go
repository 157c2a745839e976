package conformance

import (
	"strings"

	"github.com/sluicemq/sluice/mq"
)

func (a *application) selecting(selector string) queue {
	a.Helper()
	return a.openObject(mq.ObjectDescriptor{Name: "Q", Selector: selector}, mq.OpenInputShared|mq.OpenBrowse)
}

var selectorCases = []testCase{
	{"a missing property is null", "", func(a *application) {
		a.q.put("without")
		a.q.put("eight", property("qty", 8))
		a.selecting("qty IS NULL").holds("without")
		a.selecting("qty <> 5").holds("eight")
		a.selecting("qty = 010").holds("eight")
		a.openFails(mq.ObjectDescriptor{Name: "Q", Selector: "qty = 09"}, mq.OpenInput, mq.ErrSelectorSyntax)
	}},
	{"a selector sees folders, descriptors and long headers", "", func(a *application) {
		long := strings.Repeat("x", 40_000)
		a.q.put("folder", a.rfh2("<usr><qty dt='i4'>8</qty></usr>", "<mcd><Type>order</Type></mcd>"))
		a.q.put("long folder", a.rfh2("<usr><note>"+long+"</note><qty dt='i4'>9</qty></usr>"))
		a.q.put("long property", property("note", long), property("qty", 10), priority(0))
		a.q.put(long, correlation("c"))
		a.selecting("qty > 7").holds("folder", "long folder", "long property")
		a.selecting("JMSType = 'order'").holds("folder")
		a.selecting("JMSCorrelationID = 'ID:"+id("c").String()+"'").get(first, long)
		a.selecting("Root.MQMD.Format = 'MQHRF2'").get(withProperty, "folder", "long folder")
	}},
	{"a selective reader takes its own, in order", "", func(a *application) {
		red := a.selecting("colour = 'red'")
		a.q.put("blue 1", property("colour", "blue"), priority(5))
		a.q.put("red 1", property("colour", "red"))
		a.q.put("red 2", property("colour", "red"), correlation("c"))
		a.q.put("red 3", property("colour", "red"))
		red.get(withProperty, "red 1")
		a.q.put("urgent", property("colour", "red"), priority(5))
		red.get(mq.GetOptions{Properties: mq.PropertiesApart, CorrelationID: id("c")}, "red 2")
		red.get(withProperty, "urgent", "red 3")

		waiting := red.startGet(withProperty)
		a.q.put("blue 2", property("colour", "blue"))
		a.equal(waiting(), "waiting")
		a.q.put("red 4", property("colour", "red"))
		a.equal(waiting(), "red 4")
		a.q.holds("blue 1", "blue 2")
	}},
	{"a selective reader sees what another backs out", "", func(a *application) {
		other := a.another()
		a.q.put("wanted", priority(4))
		a.q.put("not wanted", priority(3))
		other.q.get(firstInUnit, "wanted")
		waiting := a.selecting("JMSPriority = 4").startGet(first)
		other.backout()
		a.equal(waiting(), "wanted")

		waiting = a.selecting("Root.MQMD.BackoutCount > 0").startGet(first)
		other.q.get(firstInUnit, "not wanted")
		other.backout()
		a.equal(waiting(), "not wanted")
	}},
	{"only a handle that reads can have a selector", "", func(a *application) {
		selective := mq.ObjectDescriptor{Name: "Q", Selector: "a = 1"}
		a.openFails(selective, mq.OpenOutput, mq.ErrSelectorInvalidForType)
		a.fails(a.conn.Put1(a.Context(), selective, newMessage(""), plainly), mq.ErrSelectorInvalidForType)
	}},
}
