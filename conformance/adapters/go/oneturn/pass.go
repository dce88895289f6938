package oneturn

// A Pass holds the settings of a quarantined call. It has no place for tools or history.
type Pass struct {
	Model       string  `json:"model"`
	MaxTokens   uint32  `json:"max_tokens"`
	System      *string `json:"system"`
	Effort      *string `json:"effort"`
	CachePrompt bool    `json:"cache_prompt"`
}

// A Message is one turn of a conversation.
type Message struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// A Request is one question, asked of a pass.
type Request struct {
	Pass
	question string
}

// Ask makes a request that owes nothing to earlier ones.
func (p Pass) Ask(question string) Request {
	return Request{p, question}
}

// Messages is always one message (PASS-2).
func (r Request) Messages() []Message {
	return []Message{{"user", r.question}}
}

// Tools is always empty (PASS-1).
func (r Request) Tools() []any {
	return []any{}
}

// Thinking is always false (PASS-3).
func (r Request) Thinking() bool {
	return false
}
