from ml.fire.networks.resnet import FirstStage


def test_frozen_layers_keep_their_weights_and_their_statistics():
    stage = FirstStage()
    stage.freeze(4)
    stage.train()

    assert [
        (layer.training, layer[0].conv1.weight.requires_grad)
        for layer in (stage.resnet.layer3, stage.resnet.layer4)
    ] == [
        (False, False),
        (True, True),
    ]
