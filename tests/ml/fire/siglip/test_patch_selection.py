import torch

from ml.fire.siglip.patch_selection import select_patches


def test_one_flame_coloured_pixel_gets_its_patch_read_and_every_part_of_the_image_is_sampled():
    image = torch.full((1, 3, 224, 224), -0.5)
    image[0, :, 16 * 12 + 3, 16 * 13 + 3] = torch.tensor([1.0, 0.2, -1.0])

    (patches,) = select_patches(image, 50).tolist()

    assert 12 * 14 + 13 in patches
    assert len({(n // 14 // 2, n % 14 // 2) for n in patches}) == 7 * 7
