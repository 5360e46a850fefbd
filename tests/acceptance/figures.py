from ml.metrics import proportion


def share(scores):
    return "{value:.1%} ({hits}/{total}; {low:.1%} to {high:.1%})".format(**scores)


def share_of(flags):
    return share(proportion(int(sum(flags)), len(flags)))


def recalls(scores):
    return " / ".join(
        "-" if each["value"] is None else f"{each['value']:.1%}" for each in scores["recall"]
    )
