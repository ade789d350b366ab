# Two coordinators on your PostgreSQL, and a Deployment of agents. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pumphouse
resources:
  - coordinator.yaml
  - agent.yaml
labels:
  - pairs:
      app.kubernetes.io/name: pumphouse
    includeSelectors: true
images:
  # Push the image to a registry of yours, and name it here.
  - name: pumphouse
    newName: registry.example.com/pumphouse
    newTag: 0.2.0
