package types

import (
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	r := seeded(t)
	for range 100000 {
		date := int32(r.Uint32()) >> r.IntN(20)
		year, month, day := time.Unix(int64(date)*24*60*60, 0).UTC().Date()
		if y, m, d := Civil(date); y != year || m != int(month) || d != day {
			t.Fatalf("day %d is %d-%d-%d, want %d-%d-%d", date, y, m, d, year, month, day)
		}
		if back, ok := ParseDate(string(AppendDate(nil, date))); !ok || back != date {
			t.Fatalf("day %d comes back from text as %d, %v", date, back, ok)
		}
	}
}

func FuzzParsersSurviveAnyText(f *testing.F) {
	for _, text := range []string{"", "-1.5e3", "2020-01-02 03:04:05.6+01:00", "12:30 PM", "interval -'1 2:3:4.5' day to second", "1 day - 2.5 seconds"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ParseFloat(text, 64)
		ParseTime(text)
		ParseTimestamp(text, time.UTC)
		for _, of := range []*Type{YearMonth, DayTime, CalendarInterval} {
			if x, ok := ParseInterval(text, of); ok {
				if back, ok := ParseInterval(Format(of, x, nil), of); !ok || back != x {
					t.Errorf("%q as %v is %v, which comes back as %v", text, of, x, back)
				}
			}
		}
		if x, of, ok := ParseDecimal(text); ok && !x.Fits(of.Precision) {
			t.Errorf("%q does not fit its own type, %v", text, of)
		}
	})
}
