import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { parseSize, SIZE_RULE } from '@/lib/snapshots/size';

const OFF = /^(|0|false|no|off)$/i;

/** A flag that can also be given as `PLANEDECK_<FLAG>`. */
export function flag(syntax: string, description: string): Option {
  const option = new Option(syntax, description);
  const variable = `PLANEDECK_${option.name().replaceAll('-', '_').toUpperCase()}`;
  // Commander takes any value at all, "false" included, as turning a switch on.
  const value = process.env[variable]?.trim();
  if (value === '' || (option.isBoolean() && OFF.test(value ?? 'unset'))) delete process.env[variable];
  return option.env(variable);
}

export const outputFlag = (): Option =>
  flag('-o, --output <format>', 'print the result in a machine-readable format').choices(['json']);

/** An older name for `-o json`. */
export const jsonFlag = (): Option => flag('--json', 'the same as -o json').implies({ output: 'json' });

/** A command with these flags, and `-o`. */
export function newCommand(name: string, description: string, flags: Option[]): Command {
  return [...flags, outputFlag()].reduce(
    (command, option) => command.addOption(option),
    new Command(name).description(description),
  );
}

export function clusterFlags(): Option[] {
  return [
    flag(
      '--kubeconfig <file>',
      "the kubeconfig (default: $KUBECONFIG, ~/.kube/config, then the pod's service account)",
    ),
    flag('--context <name>', "the management cluster's context (default: the current one)"),
    flag('--allow-tenant-context', 'accept a server URL that ends in /clusters/…/control-plane'),
  ];
}

/** For a flag whose empty value, such as that of an unset shell variable, would otherwise pass for something else. */
export function parseNonEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export function wholeNumber(least: number, most: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function parseSizeFlag(value: string): number {
  const bytes = parseSize(value);
  if (bytes === undefined) throw new InvalidArgumentError(SIZE_RULE);
  return bytes;
}

export function parseBaseUrl(value: string): string {
  const url = parseHttpUrl(value);
  if (!url || url.search || url.hash || url.username || url.pathname.includes('/clusters/')) {
    throw new InvalidArgumentError(
      'It must be an http(s) URL such as https://api.example.com:6443, with no /clusters/ path, query or user.',
    );
  }
  return value.replace(/\/+$/, '');
}

/** For a flag that can be repeated. Its variable takes a comma-separated list. */
export function collectUrls(value: string, previous: string[]): string[] {
  return [...previous, ...value.split(',').map((url) => parseBaseUrl(url.trim()))];
}

export function collectOrigins(value: string, previous: string[]): string[] {
  return collectUrls(value, previous).map((url) => new URL(url).origin);
}

/** A flag that names a PEM file, and whose value is the file's text. */
export function certificatesFlag(syntax: string, description: string): Option {
  return flag(syntax, description).argParser(readCertificates);
}

function readCertificates(file: string): string {
  try {
    const pem = readFileSync(file, 'utf8');
    new X509Certificate(pem);
    return pem;
  } catch {
    throw new InvalidArgumentError('It must be a readable file of PEM certificates.');
  }
}
