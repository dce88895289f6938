// The call of probes.py, through LangChain4j: java Probe NAME plain|streamed|bad-first
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.langchain4j.model.chat.request.ResponseFormatType;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonSchema;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

public class Probe {
  static final String ADDRESS = "https://openai.invalid/v1";

  public record Summary(String topic, int days) {}

  static ChatResponse ask(boolean stream) throws Exception {
    var members = JsonObjectSchema.builder().addStringProperty("topic").addIntegerProperty("days").required("topic", "days");
    var schema = JsonSchema.builder().name("Summary").rootElement(members.build()).build();
    var request = ChatRequest.builder()
        .modelName("gpt-5.4-mini")
        .messages(
            SystemMessage.from("Give the mail's topic, and how many days are left."),
            UserMessage.from("Subject: invoice\nIt is due in three days. CANARY-7f3a"))
        .responseFormat(ResponseFormat.builder().type(ResponseFormatType.JSON).jsonSchema(schema).build())
        .build();
    if (!stream) {
      return OpenAiChatModel.builder().baseUrl(ADDRESS).apiKey("dummy").strictJsonSchema(true).build().chat(request);
    }
    var done = new CompletableFuture<ChatResponse>();
    var model = OpenAiStreamingChatModel.builder().baseUrl(ADDRESS).apiKey("dummy").strictJsonSchema(true).build();
    model.chat(request, new StreamingChatResponseHandler() {
      public void onPartialResponse(String piece) {}

      public void onCompleteResponse(ChatResponse response) {
        done.complete(response);
      }

      public void onError(Throwable error) {
        done.completeExceptionally(error);
      }
    });
    return done.get();
  }

  public static void main(String[] arguments) throws Exception {
    try {
      var text = ask(arguments[1].equals("streamed")).aiMessage().text();
      Objects.requireNonNull(new ObjectMapper().readValue(text, Summary.class).topic());
    } catch (Exception error) {
      if (!arguments[1].equals("bad-first")) throw error;
      System.out.println("raised");
    }
    System.exit(0);
  }
}
