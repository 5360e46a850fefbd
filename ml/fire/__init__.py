"""Fire detection in images: ResNet34, a three-way decision, and a second stage."""
