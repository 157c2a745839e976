package header

import (
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
)

func deadLetterFields(h *mqheader.DeadLetter) []field {
	format, encoding, ccsid := contentFields(&h.Next)
	return []field{
		format,
		constant("Version", tree.Integer(1)),
		encoding,
		ccsid,
		integer("Reason", &h.Reason),
		padded("DestQName", &h.Queue, 48),
		padded("DestQMgrName", &h.QueueManager, 48),
		integer("PutApplType", &h.PutApplType),
		padded("PutApplName", &h.PutApplName, 28),
		putDate(&h.PutTime),
		putTime(&h.PutTime),
	}
}

func fillDeadLetter(folder *tree.Element, l mqheader.Link) error {
	h, err := l.DeadLetter()
	if err != nil {
		return err
	}
	return appendFields(folder, deadLetterFields(&h))
}

func writeDeadLetter(folder *tree.Element, self, next mqheader.Content) (mqheader.Link, error) {
	h := mqheader.DeadLetter{Next: next}
	if err := readFields(folder, deadLetterFields(&h)); err != nil {
		return mqheader.Link{}, err
	}
	return h.Link(self.Encoding, self.CCSID)
}
