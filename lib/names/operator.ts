import { LABEL_LIMIT } from '../kube/dns';
import type { Ref } from '../kube/object';
import type { GeneratedName, NamePart, Naming } from './api';
import { cutTo, DASH, generated, hash8, part, textOf } from './parts';

/* The names that kplane's operator chooses. Planedeck only predicts them, faults included. */

const STEM_LENGTH = 40;
const SECRET_STEM_LENGTH = 30;

export function managementNamespace({ namespace, name }: Ref, { profile, prefix }: Naming): GeneratedName {
  const qualifier: NamePart[] =
    profile !== 'cluster' && namespace && namespace !== 'default' ? [part('namespace', namespace), DASH] : [];
  const id = [...qualifier, part('name', name)];
  const whole = generated([part('prefix', prefix), ...id]);
  if (whole.value.length <= LABEL_LIMIT) return whole;

  const stem = profile === 'qualified' ? id : [...cutTo(qualifier, 0), part('name', name)];
  const hashed = [part('prefix', prefix), ...cutTo(stem, STEM_LENGTH), DASH, part('hash', hash8(textOf(id)))];
  return { ...generated(cutTo(hashed, LABEL_LIMIT)), truncated: true };
}

export function kubeconfigSecret(name: string): GeneratedName {
  const whole = generated([part('prefix', 'controlplane-'), part('name', name), part('literal', '-kubeconfig')]);
  if (whole.value.length <= LABEL_LIMIT) return whole;
  return generated([
    part('prefix', 'cp-'),
    ...cutTo([part('name', name)], SECRET_STEM_LENGTH),
    part('literal', '-kubeconfig-'),
    part('hash', hash8(name)),
  ]);
}
