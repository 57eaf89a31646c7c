# RoBERTa instead of MPNet
format_version: 2
extends: scanrefer.yaml
model: {text: {name: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}}
