from concurrent.futures import ThreadPoolExecutor

from runtime.base.durable import write_durably


def test_writers_of_one_file_take_turns(tmp_path):
    versions = [bytes([number]) * 5000 for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda data: write_durably(tmp_path / "file", data, 0o600), versions))
    assert [file.read_bytes() in versions for file in tmp_path.iterdir()] == [True]
