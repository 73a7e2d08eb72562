import pytest

from benchmarks.soak import designs
from benchmarks.soak.__main__ import soak


# Seeds that follow each other swap lab and online, so these two play each design in both.
@pytest.mark.parametrize(("seed", "database"), [(1, "sqlite"), (2, "postgres")])
def test_random_people_and_random_faults_break_no_promise(request, tmp_path, seed, database):
    url = request.getfixturevalue("postgres_url") if database == "postgres" else ""
    result = soak(tmp_path, seed, designs.SEATS, pace=1, database=url)
    assert result["faults"] == []
    # On a busy machine a lobby or two may reach its cap before its people do.
    assert len(result["answered"]) >= 6
    assert result["returns"] and result["endings"]["dropped out"]
