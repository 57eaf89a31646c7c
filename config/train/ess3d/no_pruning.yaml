# Completion without pruning
extends: scanrefer.yaml
model: {box: {upsampling: concatenation}}
