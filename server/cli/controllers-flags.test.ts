import { expect, test } from 'vitest';
import { controllersFlags } from './controllers-flags';

const parse = (name, value) =>
  controllersFlags()
    .find((flag) => flag.name() === name)
    .parseArg(value, undefined);

test.each([
  ['controllers-url', 'https://planedeck.example.svc:6443/', 'https://planedeck.example.svc:6443'],
  ['scheduler-image', 'mirror.example.com:5000/k8s/kube-scheduler', 'mirror.example.com:5000/k8s/kube-scheduler'],
  ['controllers-resources', '{"limits":{"cpu":0.5,"memory":"1Gi"}}', { limits: { cpu: '0.5', memory: '1Gi' } }],
])('--%s takes %s', (name, value, parsed) => expect(parse(name, value)).toEqual(parsed));

test.each([
  ['controllers-url', 'http://planedeck.example.svc'],
  ['controllers-url', 'https://planedeck.example.svc/k8s'],
  ['controller-manager-image', 'registry.k8s.io/kube-controller-manager:v1.34.0'],
  ['controller-manager-image', 'example.com/manager@sha256:abc'],
  ['controllers-resources', '{"limit":{}}'],
  ['controllers-resources', '{"limits":{"memory":"1GB"}}'],
  ['controllers-resources', 'cpu=1'],
])('--%s refuses %s', (name, value) => expect(() => parse(name, value)).toThrow('It must be'));
