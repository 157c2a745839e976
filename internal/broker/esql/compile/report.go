package compile

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// report compiles the clauses of THROW and LOG into an exception with that text and its inserts.
func (c *compiler) report(r *syntax.Report, text string) func(*machine) *bip.Exception {
	severity, number := c.converted(r.Severity, tree.KindInteger), c.converted(r.Message, tree.KindInteger)
	catalog, values := c.converted(r.Catalog, tree.KindCharacter), each(r.Values, c.expression)
	return func(m *machine) *bip.Exception {
		e := &bip.Exception{
			Kind:     bip.User,
			Severity: int(cmp.Or(severity(m).Int(), 1)),
			Catalog:  cmp.Or(catalog(m).Text(), bip.DefaultCatalog),
			Number:   cmp.Or(bip.Number(number(m).Int()), bip.UserThrown),
			Text:     text,
		}
		for _, value := range values {
			e.Inserts = append(e.Inserts, value(m).String())
		}
		if len(values) > 0 {
			e.Text += ": " + strings.Join(e.Inserts, ", ")
		}
		m.worked(len(e.Text))
		return e
	}
}

func (c *compiler) throw(s *syntax.Throw) statement {
	exception := c.report(&s.Report, "User generated exception")
	return func(m *machine) outcome {
		tree.Throw(exception(m))
		return onward
	}
}

const (
	// stepsPerLog keeps a loop that does not end from filling the disk before it is stopped.
	stepsPerLog = 100
	maxLogText  = 64 << 10
)

func (c *compiler) log(s *syntax.Log) statement {
	entry := c.report(&s.Report, "LOG")
	return func(m *machine) outcome {
		m.step(stepsPerLog)
		e, level := entry(m), slog.LevelDebug
		if !s.Trace {
			level = []slog.Level{slog.LevelInfo, slog.LevelWarn, slog.LevelError}[min(max(e.Severity, 1), 3)-1]
		}
		logger := m.node.host.Logger
		if logger == nil || !logger.Enabled(m.ctx, level) {
			return onward
		}
		attributes := []any{"at", m.at.String(), "catalog", e.Catalog, "number", int(e.Number)}
		if text := strings.Join(e.Inserts, ", "); text != "" {
			attributes = append(attributes, "values", strings.ToValidUTF8(text[:min(len(text), maxLogText)], ""))
		}
		if h := m.handling; h != nil && s.Full {
			attributes = append(attributes, "exception", h.at.String()+": "+h.err.Error())
		} else if h != nil && s.Exception {
			attributes = append(attributes, "exception", innermost(h.err).Error())
		}
		m.waiting(func() { logger.Log(m.ctx, level, "ESQL log", attributes...) })
		return onward
	}
}
