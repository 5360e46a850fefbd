from ml.fire.recipe import FireRecipe
from ml.schedule import Preset


def test_the_paper_preset_has_the_papers_optimisers():
    plan = FireRecipe(preset=Preset.PAPER).plan

    assert (plan.first.optimiser, plan.first.learning_rate, plan.first.epochs) == ("sgd", 0.01, 100)
    assert (plan.second.optimiser, plan.second.learning_rate, plan.second.epochs) == (
        "adam",
        1e-5,
        50,
    )
    assert (plan.frozen_layers, plan.vertical_flip) == (0, True)


def test_a_setting_that_only_resnet_has_chooses_a_resnet_method_unless_one_is_named():
    def method(**given):
        return FireRecipe.from_json({"method": None, "pretrained": True} | given).method

    assert method() == method(preset="quick") == method(preset="paper", method="siglip") == "siglip"
    assert (
        method(preset="paper") == method(pretrained=False) == method(milestones=True) == "guarded"
    )
