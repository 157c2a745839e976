package mq

import "testing"

func TestReasonsHaveOneNameEach(t *testing.T) {
	for _, table := range reasonTables {
		for reason, text := range table {
			if found, _ := ReasonNamed(text.name); found != reason || reason.text() != text || text.meaning == "" {
				t.Errorf("%d is %+v, but that name gives %d", reason, text, found)
			}
		}
	}
	for reason, want := range map[Reason]string{
		ErrQueueFull: "MQRC_Q_FULL (2053)", ErrCommandFailed: "MQRCCF_COMMAND_FAILED (3008)",
		FeedbackArrival: "MQFB_COA (259)", 2015: "MQRC (2015)", 70000: "MQFB (70000)",
	} {
		if got := reason.Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
