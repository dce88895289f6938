package oneturn

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A field is one member of an object's schema. Fields are written as text, because a map would sort them.
type field struct{ name, schema string }

// AnswerSchema is the schema of ANSWER-1, with its properties in the order in which a model should write them.
func AnswerSchema(judging, graded bool) json.RawMessage {
	const text = `{"type":"string"}`
	applied := []field{{"id", text}, {"why", text}}
	if graded {
		applied = append(applied, field{"grade", `{"type":"integer","enum":[1,2,3]}`})
	}
	answer := []field{{"moves", arrayOf(text)}, {"applies", arrayOf(objectOf(applied))}}
	if judging {
		answer = append(answer, field{"resolved", arrayOf(objectOf([]field{
			{"id", text},
			{"verdict", `{"type":"string","enum":["changed","unchanged","unclear"]}`},
			{"avoids_consequence", `{"type":"boolean"}`},
		}))})
	}
	return json.RawMessage(objectOf(answer))
}

func arrayOf(items string) string {
	return `{"type":"array","items":` + items + `}`
}

func objectOf(fields []field) string {
	var names, properties []string
	for _, field := range fields {
		names = append(names, `"`+field.name+`"`)
		properties = append(properties, `"`+field.name+`":`+field.schema)
	}
	return fmt.Sprintf(`{"type":"object","additionalProperties":false,"required":[%s],"properties":{%s}}`,
		strings.Join(names, ","), strings.Join(properties, ","))
}
