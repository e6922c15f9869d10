import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { InvalidArgumentError, type Option } from 'commander';
import { flag } from './options';

export function tenantCaFlag(): Option {
  return flag('--tenant-ca <file>', "the CA of control planes' certificates, as PEM").argParser(readCertificates);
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
