"""A password in the tracking URI is used, and never shown."""

from bench.tracking import address

PASSWORD = "s3cret-Pa55"


def test_a_password_in_the_query_of_a_database_is_hidden(monkeypatch):
    uri = f"postgresql://db/mlflow?user=me&password={PASSWORD}@1&ssl=on"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    hidden = "postgresql://db/mlflow?user=me&password=***&ssl=on"
    assert address.without_password(uri) == address.redacted(uri) == hidden


def test_a_user_in_the_uri_goes_with_a_password_from_the_environment(monkeypatch):
    from mlflow.utils.credentials import read_mlflow_creds

    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", PASSWORD)
    with address.environment(address.login("http://me%40lab@127.0.0.1:5000")):
        assert read_mlflow_creds() == ("me@lab", PASSWORD)
