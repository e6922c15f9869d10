import { expect, test } from 'vitest';
import { findHelm } from '../support/chart';
import { binaries } from '../support/kube';

test('the programs that the scenario cannot fetch are there', async () => {
  expect(await findHelm(), 'Install helm, or micromamba, mamba or conda to fetch it.').toBeDefined();
  const { controllerManager, kubectl } = await binaries();
  expect(controllerManager && kubectl, 'Put kube-controller-manager and kubectl beside kube-apiserver.').toBeTruthy();
});
