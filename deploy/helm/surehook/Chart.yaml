apiVersion: v2
name: surehook
description: Multi-tenant webhook delivery, on a Postgres and a Redis that you provide
type: application
version: 0.1.0
# For the preStop sleep, since the image has no shell.
kubeVersion: ">= 1.30.0-0"
