import pytest
from study_tables import StudyFiles


@pytest.fixture
def files(tmp_path):
    return StudyFiles(tmp_path)
