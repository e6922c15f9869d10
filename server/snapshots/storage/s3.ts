import { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  ListMultipartUploadsCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import type { FileStore } from './store';

/** Credentials, region and endpoint come from the variables that AWS's own tools read. */
export function s3Store({ host: Bucket, pathname }: URL, env = process.env): FileStore {
  // The version is pinned, and that notice about later ones would break a log of JSON lines.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const client = new S3Client({
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1',
    // Other makers' servers seldom have a host name for each bucket, or AWS's newer checksums.
    forcePathStyle: Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL),
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    followRegionRedirects: true,
    requestHandler: { connectionTimeout: 5_000, socketTimeout: 120_000 },
  });
  const placeOf = (key: string): string => [...decodeURIComponent(pathname).split('/').filter(Boolean), key].join('/');
  return {
    async put(key, bytes) {
      const Body = Readable.from(bytes, { objectMode: false });
      await new Upload({ client, params: { Bucket, Key: placeOf(key), Body }, queueSize: 2 })
        .done()
        .finally(() => Body.destroy());
    },
    async *get(key) {
      const { Body } = await client.send(new GetObjectCommand({ Bucket, Key: placeOf(key) }));
      yield* Body as Readable;
    },
    async remove(key) {
      const Key = placeOf(key);
      await client.send(new DeleteObjectCommand({ Bucket, Key }));
      // Parts are no object, and a policy may not allow listing them.
      const { Uploads = [] } = await client
        .send(new ListMultipartUploadsCommand({ Bucket, Prefix: Key }))
        .catch(() => ({ Uploads: [] }));
      for (const { UploadId } of Uploads) await client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
    },
  };
}
