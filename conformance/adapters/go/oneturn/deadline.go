package oneturn

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Seconds reads the text of BORG_PREDICT_TIMEOUT_S, which is empty if that is unset (TIMEOUT-1, TIMEOUT-2).
func Seconds(setting string) uint64 {
	seconds, err := strconv.ParseUint(strings.TrimPrefix(setting, "+"), 10, 64)
	if err != nil {
		return 45
	}
	return seconds
}

// Deadline is the time that a setting allows. It is capped, since a Duration wraps around after 292 years
// (DEADLINE-2).
func Deadline(setting string) time.Duration {
	return time.Duration(min(Seconds(setting), math.MaxInt32)) * time.Second
}
