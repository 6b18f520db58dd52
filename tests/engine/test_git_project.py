import pytest

from doxa import InputError
from doxa.engine.git_project import Workspace, name_repository
from tests.support import git, repository


def project(folder, **options):
    return Workspace.find(folder, **options).project


def test_two_repositories_with_one_folder_name_are_separate(tmp_path):
    one, other = (project(repository(tmp_path / parent / "api")) for parent in "ab")
    assert one != other
    assert one.startswith("api-")


def test_a_worktree_and_a_subfolder_share_the_project(tmp_path):
    main = repository(tmp_path / "api")
    git(main, "worktree", "add", "-b", "side", str(tmp_path / "side"))
    (main / "src").mkdir()
    side = Workspace.find(tmp_path / "side", writing=True)
    assert project(main) == project(main / "src") == side.project
    assert (side.branch, len(side.commit)) == ("side", 40)


def test_clones_of_one_remote_agree_however_it_is_spelled(tmp_path):
    remotes = [
        "git@example.com:team/api.git",
        "https://user:token@example.com/Team/api",
        "ssh://git@example.com:2222/team/api.git/",
    ]
    names = {project(repository(tmp_path / str(n), url)) for n, url in enumerate(remotes)}
    assert len(names) == 1
    assert project(repository(tmp_path / "fork", "git@example.com:other/api.git")) not in names


def test_once_written_to_a_repository_keeps_its_project_when_it_moves_or_gains_a_remote(tmp_path):
    folder = repository(tmp_path / "api")
    name = project(folder, writing=True)
    git(folder, "remote", "add", "origin", "git@example.com:team/api.git")
    assert project(folder.rename(tmp_path / "renamed")) == name


def test_the_user_can_name_it(tmp_path, monkeypatch):
    folder = repository(tmp_path / "api")
    name_repository(folder, "shop")
    assert project(folder) == "shop"
    monkeypatch.setenv("DOXA_PROJECT", "lab")
    assert (project(folder), project(folder, project="x")) == ("lab", "x")
    assert project(folder, is_global=True) is None


def test_outside_a_repository_it_is_global_but_an_unreadable_one_is_an_error(tmp_path):
    assert project(tmp_path) is None
    (tmp_path / ".git").write_text("gitdir: /nowhere")
    with pytest.raises(InputError, match="git cannot read"):
        project(tmp_path)
