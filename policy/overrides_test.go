package policy

import "testing"

func TestAnOverrideEndsWithItsObject(t *testing.T) {
	s, slow := watching(Defaults(), places{1: 10}), Override{Priority: 3, Divisor: 30}
	if err := s.SetOverride(1, slow); err != nil {
		t.Fatal(err)
	}
	if s.table.Withdraw(s.table.Find(1)); s.Override(1) != slow {
		t.Error("it ended with the object's state")
	}
	s.table.Remove(s.table.Find(1))
	if sent := s.moving(20, 9, 1)[1]; len(sent) < 19 || s.Override(1) != (Override{}) {
		t.Errorf("the next object with the key has %+v, and got %d of 20 updates", s.Override(1), len(sent))
	}
}
