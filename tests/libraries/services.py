"""What SDKs ask of a provider beside an extraction. Each call must get an answer that its SDK accepts."""

import json

from clouds import open_bedrock, open_mistral
from probes import GPT, MAIL, USER


def use_openai():
    from openai import OpenAI

    client = OpenAI(_strict_response_validation=True)
    questions = [
        {"type": "predicate", "instructions": "Is it spam?"},
        {"type": "choice", "instructions": "What is it?", "choices": [{"value": "bill"}, {"value": "other"}]},
        {"type": "score", "instructions": "How urgent?", "levels": [{"label": "low"}, {"label": "high"}]},
    ]
    answers = client.decisions.create(model="gpt-6-luna", input=MAIL, questions=questions).answers
    assert [each.type for each in answers] == ["predicate", "choice", "score"]
    client = OpenAI()
    for name in (GPT, "meta/llama-3:free", "ft:gpt-4o:team::a1"):
        assert client.models.retrieve(name).id == name
    assert client.files.content(client.files.create(file=b"notes", purpose="batch").id).read()
    assert client.vector_stores.search("vs_1", query=MAIL).data[0].content[0].text
    audio = {"model": "whisper-1", "file": ("call.wav", b"RIFF")}
    text = client.audio.transcriptions.create(**audio).text
    assert client.audio.transcriptions.create(**audio, response_format="text").strip() == text
    assert list(client.audio.transcriptions.create(**audio, stream=True))[-1].text == text


def use_mistral():
    client, file = open_mistral(), {"file_name": "notes.txt", "content": b"notes"}
    client.chat.complete(
        model="mistral-small", messages=USER
    )  # which shows the gate that this host has models
    stored = client.files.upload(file=file)
    assert client.files.retrieve(file_id=stored.id).id == stored.id
    assert client.files.download(file_id=stored.id).read()
    assert client.files.get_signed_url(file_id=stored.id).url
    assert client.beta.agents.create(model="mistral-small", name="reader").id
    library = client.beta.libraries.create(name="notes")
    assert client.beta.libraries.documents.upload(library_id=library.id, file=file).id
    assert len(client.classifiers.classify(model="ft:classifier", inputs=[MAIL, MAIL]).results) == 2
    document = {"type": "document_url", "document_url": "https://files.invalid/a.pdf"}
    assert client.ocr.process(model="mistral-ocr-latest", document=document).pages[0].markdown
    assert client.audio.transcriptions.complete(model="voxtral", file=file).text


def use_cohere():
    from cohere import ClientV2

    client, request = ClientV2(), {"model": "embed-english-v3.0", "input_type": "search_query"}
    vectors = client.embed(**request, texts=[MAIL], embedding_types=["int8", "ubinary"]).embeddings
    assert (len(vectors.int8[0]), len(vectors.ubinary[0])) == (1024, 128)
    tokens = client.tokenize(text=MAIL, model="command-a", offline=False).tokens
    assert client.detokenize(tokens=tokens, model="command-a", offline=False).text == MAIL


def use_bedrock():
    body = {"taskType": "SINGLE_EMBEDDING", "singleEmbeddingParams": {"text": {"value": MAIL}}}
    model = "amazon.nova-2-multimodal-embeddings-v1:0"
    answer = json.load(open_bedrock().invoke_model(modelId=model, body=json.dumps(body))["body"])
    assert len(answer["embeddings"][0]["embedding"]) == 3072


for use in (use_openai, use_mistral, use_cohere, use_bedrock):
    use()
