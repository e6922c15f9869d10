import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  ListMultipartUploadsCommand,
  ListObjectVersionsCommand,
  paginateListObjectsV2,
  S3Client,
  type ListObjectVersionsOutput,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import type { FileStore } from './store';

/** The server has answered, and will answer the same again: it lacks the call, or does not allow it. */
function isDenial(error: unknown): boolean {
  const { httpStatusCode = 0 } = (error as { $metadata?: { httpStatusCode?: number } }).$metadata ?? {};
  return [400, 403, 405, 409, 501].includes(httpStatusCode);
}

/** The library reads the config file and the profile, but neither AWS_DEFAULT_REGION nor a default. */
const configuredRegion = (): Promise<string> => new S3Client({}).config.region().catch(() => 'us-east-1');

/** Credentials, region and endpoint come from the variables and files that AWS's own tools read. */
export function s3Store({ host: Bucket, pathname }: URL, env = process.env): FileStore {
  // The version is pinned, and that notice about later ones would break a log of JSON lines.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  let region: Promise<string> | undefined;
  const client = new S3Client({
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || (() => (region ??= configuredRegion())),
    // Other makers' servers seldom have a host name for each bucket, or AWS's newer checksums.
    forcePathStyle: Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL),
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    followRegionRedirects: true,
    requestHandler: { connectionTimeout: 5_000, socketTimeout: 120_000 },
  });
  // Object Lock refuses a put or a part without a checksum, and this is the one that every S3 server knows.
  client.middlewareStack.add(
    (next) => (args) => {
      const { Body } = args.input as { Body?: unknown };
      if (!(Body instanceof Uint8Array)) return next(args);
      return next({ ...args, input: { ...args.input, ContentMD5: createHash('md5').update(Body).digest('base64') } });
    },
    { step: 'initialize' },
  );
  const placeOf = (key: string): string => [...decodeURIComponent(pathname).split('/').filter(Boolean), key].join('/');

  async function eraseOldVersions(key: string): Promise<boolean> {
    const Key = placeOf(key);
    const versions: (string | undefined)[] = [];
    const markers: (string | undefined)[] = [];
    try {
      let page: ListObjectVersionsOutput = {};
      do {
        const { NextKeyMarker: KeyMarker, NextVersionIdMarker: VersionIdMarker } = page;
        page = await client.send(new ListObjectVersionsCommand({ Bucket, Prefix: Key, KeyMarker, VersionIdMarker }));
        for (const each of page.Versions ?? []) if (each.Key === Key && !each.IsLatest) versions.push(each.VersionId);
        for (const each of page.DeleteMarkers ?? []) if (each.Key === Key) markers.push(each.VersionId);
      } while (page.IsTruncated && page.NextKeyMarker === Key);
      // The markers go last, since removing one while a version is left would bring that version back.
      for (const VersionId of [...versions, ...markers])
        await client.send(new DeleteObjectCommand({ Bucket, Key, VersionId }));
      return true;
    } catch (error) {
      if (isDenial(error)) return false;
      throw error;
    }
  }

  return {
    eraseOldVersions,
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
    async *list(prefix) {
      const root = placeOf('').length;
      for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix: placeOf(prefix) }))
        for (const { Key = '', Size = 0, LastModified = new Date(0), ETag } of Contents)
          if (!Key.endsWith('/'))
            yield { key: Key.slice(root), bytes: Size, modifiedAt: LastModified.toISOString(), etag: ETag };
    },
    async remove(key) {
      const Key = placeOf(key);
      const { DeleteMarker, VersionId } = await client.send(new DeleteObjectCommand({ Bucket, Key }));
      // Parts are no object, and a policy may not allow listing them.
      const { Uploads = [] } = await client
        .send(new ListMultipartUploadsCommand({ Bucket, Prefix: Key }))
        .catch(() => ({ Uploads: [] }));
      for (const { UploadId } of Uploads.filter((each) => each.Key === Key))
        await client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
      // A versioned bucket has only hidden the file. Any other needs no right to list versions.
      return DeleteMarker || VersionId ? eraseOldVersions(key) : true;
    },
  };
}
