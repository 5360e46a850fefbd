"""`flameweb benchmark`: FlameWeb's speed against simple baselines, on generated inputs."""
