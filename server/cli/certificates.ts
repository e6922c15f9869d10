import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { InvalidArgumentError, type Option } from 'commander';
import { flag } from './options';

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
