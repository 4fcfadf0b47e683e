package rpcsim.interop;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.Descriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.EnumDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.EnumValueDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FieldDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.GenericDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.MethodDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.ServiceDescriptor;

/**
 * Compares our descriptors with Hadoop's, and then all that they refer to. Ours may leave out
 * optional fields and rename any, but a name that both use must have one number.
 */
final class LayoutComparison {
  final Set<String> differences = new TreeSet<>();
  /** The full names of ours that have been compared with something. */
  final Set<String> compared = new HashSet<>();
  private final Set<List<GenericDescriptor>> pairs = new HashSet<>();
  private final Map<String, String> encodedFields;

  /** `encodedFields` maps each of our `bytes` fields that holds a message to Hadoop's type. */
  LayoutComparison(Map<String, String> encodedFields) {
    this.encodedFields = encodedFields;
  }

  void compare(GenericDescriptor ours, GenericDescriptor theirs) {
    compared.add(ours.getFullName());
    if (!pairs.add(List.of(ours, theirs))) {
      return;
    }
    if (ours instanceof Descriptor message && theirs instanceof Descriptor other) {
      compareMessages(message, other);
    } else if (ours instanceof EnumDescriptor values && theirs instanceof EnumDescriptor other) {
      compareEnums(values, other);
    } else if (ours instanceof ServiceDescriptor calls
        && theirs instanceof ServiceDescriptor other) {
      compareServices(calls, other);
    } else {
      differ(ours, "is not the same kind of thing as " + theirs.getFullName());
    }
  }

  private void differ(GenericDescriptor ours, String how) {
    differences.add(ours.getFullName() + " " + how);
  }

  private static boolean sameName(GenericDescriptor one, GenericDescriptor other) {
    return one.getName().replace("_", "").equalsIgnoreCase(other.getName().replace("_", ""));
  }

  private void compareServices(ServiceDescriptor ours, ServiceDescriptor theirs) {
    for (MethodDescriptor method : ours.getMethods()) {
      MethodDescriptor other = theirs.findMethodByName(method.getName());
      if (other == null) {
        differ(method, "is not in " + theirs.getFullName());
      } else {
        compare(method.getInputType(), other.getInputType());
        compare(method.getOutputType(), other.getOutputType());
      }
    }
  }

  private void compareEnums(EnumDescriptor ours, EnumDescriptor theirs) {
    for (EnumValueDescriptor value : ours.getValues()) {
      if (theirs.findValueByNumber(value.getNumber()) == null) {
        differ(value, "is not in " + theirs.getFullName());
      }
      for (EnumValueDescriptor other : theirs.getValues()) {
        if (sameName(value, other) && value.getNumber() != other.getNumber()) {
          differ(value, "should have the number " + other.getNumber());
        }
      }
    }
  }

  private void compareMessages(Descriptor ours, Descriptor theirs) {
    for (FieldDescriptor field : ours.getFields()) {
      FieldDescriptor other = theirs.findFieldByNumber(field.getNumber());
      if (other == null) {
        differ(field, "is not in " + theirs.getFullName());
      } else {
        compareFields(field, other);
      }
    }
    for (FieldDescriptor other : theirs.getFields()) {
      if (other.isRequired() && ours.findFieldByNumber(other.getNumber()) == null) {
        differ(ours, "lacks the required " + other.getFullName());
      }
      for (FieldDescriptor field : ours.getFields()) {
        if (sameName(field, other) && field.getNumber() != other.getNumber()) {
          differ(field, "should have the number " + other.getNumber());
        }
      }
    }
  }

  private void compareFields(FieldDescriptor ours, FieldDescriptor theirs) {
    boolean isMessage = theirs.getType() == FieldDescriptor.Type.MESSAGE;
    String expected = layout(theirs);
    if (isMessage
        && theirs.getMessageType().getName().equals(encodedFields.get(ours.getFullName()))) {
      expected = expected.replace("message", "bytes");
    }
    if (!layout(ours).equals(expected)) {
      differ(ours,
          "is `%s`, but %s is `%s`".formatted(layout(ours), theirs.getFullName(), expected));
    } else if (ours.getType() == FieldDescriptor.Type.MESSAGE) {
      compare(ours.getMessageType(), theirs.getMessageType());
    } else if (ours.getType() == FieldDescriptor.Type.ENUM) {
      compare(ours.getEnumType(), theirs.getEnumType());
      // A required field with a value that we do not list would make the whole message unreadable.
      for (EnumValueDescriptor value : theirs.getEnumType().getValues()) {
        if (ours.isRequired() && ours.getEnumType().findValueByNumber(value.getNumber()) == null) {
          differ(ours.getEnumType(), "lacks " + value.getFullName());
        }
      }
    }
  }

  /** With the value that an absent field has, whether or not that is written down. */
  private static String layout(FieldDescriptor field) {
    List<String> words = new ArrayList<>();
    words.add(field.isRequired() ? "required"
        : field.isPacked() ? "packed" : field.isRepeated() ? "repeated" : "optional");
    words.add(field.getType().name().toLowerCase(Locale.ROOT));
    if (field.isOptional() && field.getType() != FieldDescriptor.Type.MESSAGE) {
      Object absent = field.getDefaultValue();
      words.add("= " + (absent instanceof EnumValueDescriptor value ? value.getNumber()
          : field.getType() == FieldDescriptor.Type.BYTES ? field.toProto().getDefaultValue()
          : absent));
    }
    return String.join(" ", words);
  }
}
