import { InvalidArgumentError } from 'commander';
import { labelKeyFault, labelValueFault, type Labels } from '@/lib/kube/labels';

/** For a flag that takes `KEY=VALUE`, repeated or separated by commas. */
export function collectLabels(given: string, earlier: Labels = {}): Labels {
  const labels = new Map(Object.entries(earlier));
  for (const pair of given.split(',').map((each) => each.trim())) {
    const [, key = '', value] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
    if (value === undefined) throw new InvalidArgumentError('It must be KEY=VALUE, such as env=dev.');
    const [keyFault, valueFault] = [labelKeyFault(key), labelValueFault(value)];
    if (keyFault) throw new InvalidArgumentError(`The key "${key}" ${keyFault}.`);
    if (valueFault) throw new InvalidArgumentError(`The value of ${key} ${valueFault}.`);
    if ((labels.get(key) ?? value) !== value) throw new InvalidArgumentError(`It gives ${key} a second value.`);
    labels.set(key, value);
  }
  return Object.fromEntries(labels);
}

export function describeLabels(labels: Labels = {}): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
