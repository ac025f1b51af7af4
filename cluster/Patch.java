import static net.bytebuddy.matcher.ElementMatchers.isConstructor;
import static net.bytebuddy.matcher.ElementMatchers.named;
import static net.bytebuddy.matcher.ElementMatchers.takesArguments;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.implementation.MethodCall;
import org.apache.beam.runners.fnexecution.control.FnApiControlClient;
import org.apache.beam.runners.fnexecution.control.SdkHarnessClient;
import org.apache.beam.sdk.util.construction.resources.ClasspathScanningResourcesDetector;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;
import org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.util.concurrent.SettableFuture;

/**
 * Writes three of Beam's classes, changed, to the folder in args[0]. Beam has no setting for any of
 * the changes.
 */
public class Patch {
  public static void main(String[] args) throws Exception {
    File out = new File(args[0]);

    // Beam listens on every interface whatever --job-host says, and runs any command it is sent.
    new ByteBuddy()
        .redefine(NettyServerBuilder.class)
        .method(named("forPort").and(takesArguments(int.class)))
        .intercept(
            MethodCall.invoke(NettyServerBuilder.class.getMethod("forAddress", SocketAddress.class))
                .withMethodCall(
                    MethodCall.construct(InetSocketAddress.class.getConstructor(String.class, int.class))
                        .with("127.0.0.1")
                        .withArgument(0)))
        .make()
        .saveIn(out);

    // Beam uploads its 200 MB class path with each job. These TaskManagers have it already.
    new ByteBuddy()
        .redefine(ClasspathScanningResourcesDetector.class)
        .method(named("detect"))
        .intercept(MethodCall.construct(ArrayList.class.getConstructor()))
        .make()
        .saveIn(out);

    // Beam waits three minutes for a new worker's data channel, even if the worker has died.
    new ByteBuddy()
        .redefine(SdkHarnessClient.class)
        .visit(Advice.to(LostWorker.class).on(isConstructor()))
        .make()
        .saveIn(out);
    new ByteBuddy().redefine(LostWorker.class).make().saveIn(out);
  }

  /** Ends the wait for a worker's data channel when its control channel closes. */
  public static class LostWorker {
    @Advice.OnMethodExit(inline = false)
    public static void watch(@Advice.Argument(0) Object control, @Advice.Argument(1) Object data)
        throws ReflectiveOperationException {
      SettableFuture<?> channel = (SettableFuture<?>) field(data, "connectedClient");
      // This does nothing to a channel that has been opened.
      Runnable giveUp = () -> channel.setException(new IOException("a worker ended while it was starting"));
      ((FnApiControlClient) control).onClose(closed -> giveUp.run());
      if (((AtomicBoolean) field(control, "isClosed")).get()) {
        giveUp.run();
      }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
      Field field = owner.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return field.get(owner);
    }
  }
}
