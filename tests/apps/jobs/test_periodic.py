from apps.jobs.periodic import in_one_process


def test_of_several_that_share_a_data_folder_only_the_first_does_a_machines_task():
    done = []

    def tidy():
        done.append(1)

    first, second = in_one_process(tidy), in_one_process(tidy)
    for run in (first, second, first, second):
        run()

    assert len(done) == 2
