from ml.metrics import proportion


def share(scores):
    return f"{scores['value']:.1%} ({scores['hits']}/{scores['total']}; {scores['low']:.1%} to {scores['high']:.1%})"


def share_of(flags):
    return share(proportion(int(sum(flags)), len(flags)))


def recalls(scores):
    return " / ".join(
        "-" if each["value"] is None else f"{each['value']:.1%}" for each in scores["recall"]
    )
