from tests.openapi.description import files


async def test_the_description_and_the_manual_are_up_to_date(inro):
    stale = [path.name for path, text in files(inro.app).items() if path.read_text() != text]
    assert not stale, "Run: python -m tests.openapi"
    paths = (await inro.get("/api/openapi.json"))["paths"]
    messages = paths["/api/conversations/{id}/messages"]
    assert [each["name"] for each in messages["get"]["parameters"]] == ["id", "limit", "before"]
    body = messages["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert body == {"$ref": "#/components/schemas/Posted"}
    assert paths["/peer/pair/commit"]["post"]["security"] == []  # behind a Later in a Later
